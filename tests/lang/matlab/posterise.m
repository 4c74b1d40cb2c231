function out = posterise(I)
    table = uint8(255 * (floor((0:255) / 64) / 3) .^ 0.8);
    out = bitxor(table(double(I) + 1), bitshift(I, 5));
end
