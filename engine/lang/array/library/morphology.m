% Order statistics and flat morphology.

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

function B = imtophat(A, domain)
    B = cast(A - imopen(A, domain), class(A));
end

function B = imbothat(A, domain)
    B = cast(imclose(A, domain) - A, class(A));
end
