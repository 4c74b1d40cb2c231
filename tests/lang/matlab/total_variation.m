function out = total_variation(D)
    dx = diff(D, 1, 2);
    dy = diff(D);
    out = abs(dx(1:end-1, :)) + abs(dy(:, 1:end-1));
end
