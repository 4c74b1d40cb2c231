function parts = MExtract(array, base, step, counts, sizes)
    % MEXTRACT  COUNTS parts of SIZES each, STEP apart from BASE on, as a cell array.
    rank = max([numel(Size(array)), numel(base), numel(step), numel(counts), numel(sizes)]);
    counts = floor(counts(:).') + zeros(1, rank);
    parts = cell([ones(1, rank == 1), counts]);
    strides = cumprod([1, counts(1:end - 1)]);
    for k = 1:numel(parts)
        place = mod(floor((k - 1) ./ strides), counts);
        parts{k} = Extract(array, base(:).' + place .* step(:).', sizes);
    end
end
