function out = vignette(RGB)
    [h, w, ~] = size(RGB);
    [x, y] = meshgrid(1:w, 1:h);
    falloff = exp(-((x - w / 2) .^ 2 + (y - h / 2) .^ 2) / (0.4 * w) ^ 2);
    out = uint8(double(RGB) .* repmat(falloff, [1 1 3]));
end
