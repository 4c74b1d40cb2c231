% Totals, running totals and differences along an axis.

function yes = any(A, axis)
    if nargin < 2
        yes = sum(A ~= 0) > 0;
    else
        yes = sum(A ~= 0, axis) > 0;
    end
end

function yes = all(A, axis)
    if nargin < 2
        yes = ~any(A == 0);
    else
        yes = ~any(A == 0, axis);
    end
end

function count = nnz(A)
    count = Sum(A ~= 0);
end

function v = var(A, weight, axis)
    A = _as_float(A);
    if nargin < 3
        centre = mean(A);
        squares = sum(abs(A - centre) .^ 2);
    else
        centre = mean(A, axis);
        squares = sum(abs(A - centre) .^ 2, axis);
    end
    count = numel(A) / numel(centre);
    if nargin < 2 || isempty(weight)
        weight = 0;
    elseif ~isscalar(weight)
        error('var and std take a weight of 0 or 1');
    end
    v = squares / max(count - 1 + weight, 1);
end

function s = std(A, weight, axis)
    if nargin < 2
        weight = 0;
    end
    if nargin < 3
        s = sqrt(var(A, weight));
    else
        s = sqrt(var(A, weight, axis));
    end
end

function m = mean2(A)
    m = mean(A(:));
end

function s = std2(A)
    s = std(A(:));
end

function B = cumsum(A, axis)
    if nargin < 2
        axis = _first_axis(A);
    end
    B = _as_float(A);
    if ~isvector(B) || ~_is_one(size(B, axis))
        B = cast(_to_front(Scan(@plus, 0, _to_front(B, axis)), axis), class(B));
    end
end

function B = diff(A, order, axis)
    if nargin < 2 || isempty(order)
        order = 1;
    end
    if nargin < 3
        axis = _first_axis(A);
    end
    B = _to_front(A, axis);
    for k = 1:order
        B = B(2:end, :, :) - B(1:end - 1, :, :);
    end
    B = _to_front(B, axis);
end

function [along_x, along_y, along_z] = gradient(A, step_x, step_y, step_z)
    if nargin < 2
        step_x = 1;
    end
    if nargin < 3
        step_y = step_x;
    end
    if nargin < 4
        step_z = step_x;
    end
    if isvector(A)
        along_x = _slope(A, _first_axis(A), step_x);
        return;
    end
    along_x = _slope(A, 2, step_x);
    along_y = _slope(A, 1, step_y);
    along_z = _slope(A, 3, step_z);
end

% Central differences, and one-sided ones at the ends, where a read outside repeats the edge.
function B = _slope(A, axis, step)
    if ~isscalar(step)
        error('gradient takes one number as the spacing of an axis');
    end
    A = _to_front(A, axis);
    n = size(A, 1);
    down = double(1:ndims(A) == 1);
    rise = Extract(A, down, size(A)) - Extract(A, -down, size(A));
    at_end = (1:n).' == 1 | (1:n).' == n;
    if isa(A, 'double')
        rise = rise .* (1 + at_end) / 2 / step;
    else
        rise = rise ./ ((2 - at_end) * step);
    end
    B = _to_front(rise, axis);
end
