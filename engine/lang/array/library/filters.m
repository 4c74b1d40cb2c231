% Linear filters, and the helpers that slide a window over each channel.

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
