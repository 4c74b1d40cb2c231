% Making, rearranging and padding arrays. The helpers bring an axis to the front and back.

function axis = _first_axis(A)
    axis = 1;
    if _is_one(size(A, 1)) && ~_is_one(size(A, 2))
        axis = 2;
    elseif _is_one(size(A, 1)) && ndims(A) == 3
        axis = 3;
    end
end

function B = _to_front(A, axis)
    orders = {[1, 2, 3], [2, 1, 3], [3, 2, 1]};
    B = permute(A, orders{axis});
end

function pair = _pair(value)
    pair = _fixed([value(1), value(end)]);
end

function n = ndims(A)
    n = numel(size(A));
end

function B = squeeze(A)
    B = A;
    if ndims(A) == 3 && _is_one(size(A, 1))
        B = permute(A, [2, 3, 1]);
    elseif ndims(A) == 3 && _is_one(size(A, 2))
        B = permute(A, [1, 3, 2]);
    end
end

function C = horzcat(A, varargin)
    C = A;
    for k = 1:numel(varargin)
        C = [C, varargin{k}];
    end
end

function C = vertcat(A, varargin)
    C = A;
    for k = 1:numel(varargin)
        C = [C; varargin{k}];
    end
end

function place = sub2ind(sides, row, column, plane)
    place = row + (column - 1) * sides(1);
    if nargin > 3
        place = place + (plane - 1) * sides(1) * sides(2);
    end
end

function B = transpose(A)
    B = A.';
end

function B = flip(A, axis)
    if nargin < 2
        axis = _first_axis(A);
    end
    B = _to_front(flipud(_to_front(A, axis)), axis);
end

function B = flipud(A)
    B = A(end:-1:1, :, :);
end

function B = fliplr(A)
    B = A(:, end:-1:1, :);
end

function B = rot90(A, turns)
    if nargin < 2
        turns = 1;
    end
    B = A;
    for turn = 1:mod(turns, 4)
        B = flipud(_to_front(B, 2));
    end
end

function B = circshift(A, shifts, axis)
    by = [0, 0, 0];
    if nargin == 3
        by(axis) = shifts;
    elseif isscalar(shifts)
        by(_first_axis(A)) = shifts;
    else
        by(1:numel(shifts)) = shifts;
    end
    B = A(_rotated(size(A, 1), by(1)), _rotated(size(A, 2), by(2)), _rotated(size(A, 3), by(3)));
end

function positions = _rotated(n, shift)
    positions = (1:n) - mod(shift, n);
    positions = positions + n * (positions < 1);
end

function B = repmat(A, rows, columns, planes)
    if nargin == 2 && isscalar(rows)
        copies = [rows, rows, 1];
    elseif nargin == 2
        copies = [rows, 1];
    elseif nargin == 3
        copies = [rows, columns, 1];
    else
        copies = [rows, columns, planes];
    end
    B = A(_repeated(size(A, 1), copies(1)), _repeated(size(A, 2), copies(2)), ...
          _repeated(size(A, 3), copies(3)));
end

function positions = _repeated(n, copies)
    positions = 1:n * copies;
    if ~_is_one(_fixed(copies))
        positions = mod(positions - 1, n) + 1;
    end
end

function [X, Y] = meshgrid(x, y)
    if nargin < 2
        y = x;
    end
    X = repmat(x(:).', numel(y), 1);
    Y = repmat(y(:), 1, numel(x));
end

function [X, Y] = ndgrid(x, y)
    if nargin < 2
        y = x;
    end
    [Y, X] = meshgrid(y, x);
end

function row = linspace(first, last, n)
    if nargin < 3
        n = 100;
    end
    row = first + (0:n - 1) * ((last - first) / max(n - 1, 1));
    row(n) = last;
end

function I = eye(rows, columns)
    if nargin < 2
        rows = _pair(rows);
        columns = rows(2);
    end
    I = double((1:rows(1)).' == (1:columns));
end

function B = padarray(A, amount, varargin)
    padding = 0;
    amount = _fixed([amount(:).', 0, 0]);
    before = amount(1:3);
    after = before;
    for k = 1:numel(varargin)
        if strcmpi(varargin{k}, 'pre')
            after = [0, 0, 0];
        elseif strcmpi(varargin{k}, 'post')
            before = [0, 0, 0];
        elseif ~strcmpi(varargin{k}, 'both')
            padding = varargin{k};
        end
    end
    B = _padded(A, before, after, padding);
end

function B = _padded(A, before, after, padding)
    inner = [size(A, 1), size(A, 2), size(A, 3)];
    outer = inner + before + after;
    if strcmpi(padding, 'zeros')
        padding = 0;
    end
    if ischar(padding)
        B = A(_beyond(inner(1), before(1), after(1), padding), ...
              _beyond(inner(2), before(2), after(2), padding), ...
              _beyond(inner(3), before(3), after(3), padding));
    else
        B = cast(padding + zeros(outer), class(A));
        B(before(1) + (1:inner(1)), before(2) + (1:inner(2)), before(3) + (1:inner(3))) = A;
    end
end

% The positions that a padded axis reads. A padding no longer than the axis needs no division.
function positions = _beyond(n, before, after, padding)
    positions = 1 - before:n + after;
    if before + after == 0
        return;
    elseif strcmpi(padding, 'replicate')
        positions = min(max(positions, 1), n);
    elseif strcmpi(padding, 'circular') && max(before, after) <= n
        positions = positions + n * ((positions < 1) - (positions > n));
    elseif strcmpi(padding, 'symmetric') && max(before, after) <= n
        positions = min(max(positions, 1 - positions), 2 * n + 1 - positions);
    elseif strcmpi(padding, 'circular')
        positions = mod(positions - 1, n) + 1;
    elseif strcmpi(padding, 'symmetric')
        positions = mod(positions - 1, 2 * n);
        positions = min(positions, 2 * n - 1 - positions) + 1;
    else
        error('unknown option "%s": the padding is a number, replicate, symmetric or circular', padding);
    end
end
