function out = gaussian_colour(RGB)
    out = imfilter(RGB, fspecial('gaussian', [5 5], 1.2), 'replicate');
end
