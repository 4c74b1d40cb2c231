function part = Extract(array, base, sizes)
    % EXTRACT  The part that starts at BASE, counted from 0. Outside the array, its edge repeats.
    if isvector(array) && isscalar(base) && isscalar(sizes)
        part = double(array(min(max(floor(base) + (1:floor(sizes)), 1), numel(array))));
        part = part(:).';
        return;
    end
    rank = max([ndims(array), numel(base), numel(sizes)]);
    base = floor(base(:).') + zeros(1, rank);
    sizes = floor(sizes(:).') + zeros(1, rank);
    indices = cell(1, rank);
    for axis = 1:rank
        indices{axis} = min(max(base(axis) + (1:sizes(axis)), 1), size(array, axis));
    end
    part = double(array(indices{:}));
end
