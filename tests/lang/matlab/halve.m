function out = halve(I)
    I = uint16(I(1:2 * floor(end / 2), 1:2 * floor(end / 2)));
    out = uint8((I(1:2:end, 1:2:end) + I(2:2:end, 1:2:end) + I(1:2:end, 2:2:end) + I(2:2:end, 2:2:end)) / 4);
end
