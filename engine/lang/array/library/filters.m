% Linear filters, order statistics and morphology. All of them slide a window over each channel.

% f of each window. The first starts `before` rows and columns outside A, and there are `count`.
function B = _slide(f, A, window, before, count, padding)
    if ~strcmpi(padding, 'replicate')
        after = count - [size(A, 1), size(A, 2)] + window - 1 - before;
        A = _padded(A, [before, 0], [after, 0], padding);
        before = [0, 0];
    end
    if ndims(A) == 2
        B = Map(f, MExtract(A, -before, 1, count, window));
    else
        B = Map(@(w) f(w(:, :, 1)), ...
                MExtract(A, [-before, 0], 1, [count, size(A, 3)], [window, 1]));
    end
end

% The same around each pixel. Of an even window's two middles, the first is its centre.
function B = _around(f, A, window, padding)
    B = _slide(f, A, window, floor((window - 1) / 2), [size(A, 1), size(A, 2)], padding);
end

function B = _correlated(A, K, shape, padding)
    if ndims(K) > 2
        error('expected a kernel of two dimensions');
    end
    K = _as_float(K);
    weigh = @(w) Sum(_as_float(w) .* K);
    sides = [size(A, 1), size(A, 2)];
    if strcmpi(shape, 'same')
        B = _around(weigh, A, size(K), padding);
    elseif strcmpi(shape, 'full')
        B = _slide(weigh, A, size(K), size(K) - 1, sides + size(K) - 1, padding);
    elseif strcmpi(shape, 'valid')
        B = _slide(weigh, A, size(K), [0, 0], sides - size(K) + 1, 'replicate');
    else
        error('unknown shape "%s": expected full, same or valid', shape);
    end
end

function C = conv2(A, B, varargin)
    shape = 'full';
    count = numel(varargin);
    if count > 0 && ischar(varargin{count})
        shape = varargin{count};
        count = count - 1;
    end
    if count > 0
        C = conv2(conv2(varargin{1}, A(:), shape), B(:).', shape);
    else
        C = filter2(rot90(B, 2), A, shape);
    end
end

function B = filter2(K, A, shape)
    if nargin < 3
        shape = 'same';
    end
    if ndims(A) > 2
        error('conv2 and filter2 take two dimensions; imfilter takes colour');
    end
    B = _correlated(A, K, shape, 0);
end

function B = imfilter(A, K, varargin)
    shape = 'same';
    padding = 0;
    for k = 1:numel(varargin)
        option = varargin{k};
        if strcmpi(option, 'same') || strcmpi(option, 'full')
            shape = option;
        elseif strcmpi(option, 'conv')
            K = rot90(K, 2);
        elseif ~strcmpi(option, 'corr')
            padding = option;
        end
    end
    B = cast(_correlated(A, K, shape, padding), class(A));
end

function B = imgaussfilt(A, varargin)
    sigma = [0.5, 0.5];
    first = 1;
    if numel(varargin) > 0 && ~ischar(varargin{1})
        sigma = _pair(varargin{1});
        first = 2;
    end
    sides = 2 * ceil(2 * sigma) + 1;
    padding = 'replicate';
    for k = first:2:numel(varargin)
        if strcmpi(varargin{k}, 'FilterSize')
            sides = _pair(varargin{k + 1});
        elseif strcmpi(varargin{k}, 'Padding')
            padding = varargin{k + 1};
        elseif ~strcmpi(varargin{k}, 'FilterDomain')
            error('unknown option "%s": expected FilterSize or Padding', varargin{k});
        end
    end
    B = _correlated(A, fspecial('gaussian', [sides(1), 1], sigma(1)), 'same', padding);
    B = _correlated(B, fspecial('gaussian', [1, sides(2)], sigma(2)), 'same', padding);
    B = cast(B, class(A));
end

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

function value = _ranked(values, rank)
    values = sort(values);
    value = values(rank);
end

function B = ordfilt2(A, rank, domain, padding)
    if nargin < 4
        padding = 0;
    elseif ~ischar(padding) && ~isscalar(padding)
        error('ordfilt2 takes no offsets');
    end
    domain = logical(_fixed(domain));
    if _fixed(rank) == 1
        B = _around(@(w) Min(_within(w, domain)), A, size(domain), padding);
    elseif rank == nnz(domain)
        B = _around(@(w) Max(_within(w, domain)), A, size(domain), padding);
    elseif 2 * rank == nnz(domain) + 1
        B = _around(@(w) Median(_within(w, domain)), A, size(domain), padding);
    else
        B = _around(@(w) _ranked(w(domain), rank), A, size(domain), padding);
    end
end

% A whole window stays a matrix, so that its rows and columns can be taken apart.
function values = _within(window, domain)
    if nnz(domain) == numel(domain)
        values = window;
    else
        values = window(domain);
    end
end

function B = medfilt2(A, varargin)
    domain = true(3);
    padding = 0;
    for k = 1:numel(varargin)
        if ischar(varargin{k})
            padding = varargin{k};
        elseif islogical(varargin{k})
            domain = varargin{k};
        elseif numel(varargin{k}) == 2
            domain = true(varargin{k});
        else
            error('medfilt2 takes the size of its window as [rows, columns]');
        end
    end
    middle = (nnz(domain) + 1) / 2;
    B = ordfilt2(A, floor(middle), domain, padding);
    if middle > floor(middle)
        B = B / 2 + ordfilt2(A, ceil(middle), domain, padding) / 2;
    end
end

% A flat structuring element is its neighbourhood.
function domain = strel(shape, varargin)
    if ~ischar(shape)
        domain = logical(shape);
        return;
    end
    side = _fixed(varargin{1});
    switch shape
        case 'arbitrary'
            domain = logical(side);
        case {'square', 'rectangle'}
            domain = true(side);
        case 'diamond'
            domain = abs(-side:side).' + abs(-side:side) <= side;
        case 'disk'
            if _option(varargin, 2, 4) ~= 0 && side >= 3
                error('a disk of radius 3 or more must be exact: give strel a third argument of 0');
            end
            domain = _from_middle(_pair(2 * side + 1)) <= side ^ 2;
        otherwise
            error('strel has no "%s", but arbitrary, diamond, disk, rectangle and square', shape);
    end
end

% The extreme of what lies inside the image. For a full window, repeating the edge comes to that.
function B = _extreme(f, A, domain, before, outside)
    padding = cast(outside, class(A));
    if nnz(domain) == numel(domain)
        padding = 'replicate';
    end
    B = _slide(@(w) f(_within(w, domain)), A, size(domain), before, [size(A, 1), size(A, 2)], padding);
end

function B = imerode(A, domain)
    domain = logical(_fixed(domain));
    B = _extreme(@Min, A, domain, floor((size(domain) - 1) / 2), Inf);
end

function B = imdilate(A, domain)
    domain = logical(rot90(_fixed(domain), 2));
    lowest = -Inf;
    if islogical(A)
        lowest = 0;
    end
    B = _extreme(@Max, A, domain, floor(size(domain) / 2), lowest);
end

function B = imopen(A, domain)
    B = imdilate(imerode(A, domain), domain);
end

function B = imclose(A, domain)
    B = imerode(imdilate(A, domain), domain);
end
