function out = sharpen(I)
    out = imfilter(I, fspecial('unsharp', 0.25), 'symmetric');
end
