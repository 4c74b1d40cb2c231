function totals = running_totals(f, start, array)
    % A start with the shape of the other axes gives each place its own.
    totals = elements_of(array);
    steps = Size(array);
    totals = reshape(totals, steps(1), []);
    own_starts = size(totals, 2) > 1 && numel(start) == size(totals, 2);
    for place = 1:size(totals, 2)
        total = start;
        if own_starts
            total = start(place);
        end
        for step = 1:size(totals, 1)
            total = f(double(total), totals{step, place});
            totals{step, place} = total;
        end
    end
    totals = reshape(totals, size(array));
end
