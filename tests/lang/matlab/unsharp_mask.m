function out = unsharp_mask(I)
    blurred = imgaussfilt(I, 1.5);
    out = I + 2 * (I - blurred);
end
