% The kernels of fspecial.

function value = _option(options, k, default)
    value = default;
    if numel(options) >= k && ~isempty(options{k})
        value = _fixed(options{k});
    end
end

% The squared distance of each place from the middle.
function squares = _from_middle(sides)
    squares = ((1:sides(1)).' - (sides(1) + 1) / 2) .^ 2 + ((1:sides(2)) - (sides(2) + 1) / 2) .^ 2;
end

function K = fspecial(name, varargin)
    switch name
        case 'average'
            K = ones(_pair(_option(varargin, 1, 3)));
            K = K / numel(K);
        case 'gaussian'
            sigma = _option(varargin, 2, 0.5);
            if ~(sigma > 0)
                error('expected a positive sigma');
            end
            K = exp(-_from_middle(_pair(_option(varargin, 1, 3))) / (2 * sigma ^ 2));
            K = K / Sum(K);
        case 'log'
            sides = _pair(_option(varargin, 1, 5));
            sigma = _option(varargin, 2, 0.5);
            K = fspecial('gaussian', sides, sigma) .* (_from_middle(sides) - 2 * sigma ^ 2) / sigma ^ 4;
            K = K - Sum(K) / numel(K);
        case 'laplacian'
            corner = _option(varargin, 1, 0.2);
            side = 1 - corner;
            K = (4 / (corner + 1)) * ([corner, side, corner; side, -4, side; corner, side, corner] / 4);
        case 'unsharp'
            K = [0, 0, 0; 0, 1, 0; 0, 0, 0] - fspecial('laplacian', _option(varargin, 1, 0.2));
        case 'disk'
            K = _disk(_option(varargin, 1, 5));
        case 'prewitt'
            K = [1, 1, 1; 0, 0, 0; -1, -1, -1];
        case 'sobel'
            K = [1, 2, 1; 0, 0, 0; -1, -2, -1];
        otherwise
            error('fspecial has no "%s", but average, disk, gaussian, laplacian, log, prewitt, sobel and unsharp', name);
    end
end

% Each pixel's share of the area of a disk, from the signed areas between its corners and the centre.
function K = _disk(radius)
    reach = ceil(radius - 0.5) + 0.5;
    [x, y] = meshgrid(-reach:reach);
    width = min(abs(x), radius);
    height = min(abs(y), radius);
    flat = min(width, sqrt(radius ^ 2 - height .^ 2));
    under_arc = @(t) (t .* sqrt(radius ^ 2 - t .^ 2) + radius ^ 2 * asin(t / radius)) / 2;
    area = sign(x) .* sign(y) .* (flat .* height + under_arc(width) - under_arc(flat));
    K = max(diff(diff(area, 1, 1), 1, 2), 0) / (pi * radius ^ 2);
end
