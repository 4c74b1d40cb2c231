function out = stretch(I)
    I = double(I);
    out = uint8(255 * (I - min(I(:))) / (max(I(:)) - min(I(:))));
end
