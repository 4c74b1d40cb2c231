function out = laplacian(S)
    out = imfilter(S, fspecial('laplacian', 0.3), 'circular', 'conv');
end
