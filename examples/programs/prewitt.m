function edges = prewitt(image)
    % The strength of the gradient, from Prewitt's two kernels.
    edges = Map(@strength, MExtract(image, [-1, -1], [1, 1], Size(image), [3, 3]));
end

function value = strength(window)
    across = [-1 0 1; -1 0 1; -1 0 1];
    value = (abs(Sum(across .* window)) + abs(Sum(across' .* window))) / 2;
end
