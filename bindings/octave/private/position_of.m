function place = position_of(extreme, array)
    reversed = permute(array, ndims(array):-1:1);
    [~, index] = extreme(reversed(:));
    sizes = fliplr(Size(array));
    place = fliplr(mod(floor((index - 1) ./ cumprod([1, sizes(1:end - 1)])), sizes));
end
