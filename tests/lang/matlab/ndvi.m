function out = ndvi(bands)
    red = double(bands(:, :, 1));
    nir = double(bands(:, :, 4));
    out = (nir - red) ./ (nir + red);
end
