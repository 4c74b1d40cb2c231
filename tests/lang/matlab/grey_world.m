function out = grey_world(RGB)
    x = im2single(RGB);
    for c = 1:3
        plane = x(:, :, c);
        out(:, :, c) = plane * 0.5 / mean(plane(:));
    end
end
