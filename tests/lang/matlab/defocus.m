function out = defocus(D)
    out = imfilter(D, fspecial('disk', 2));
end
