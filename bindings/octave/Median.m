function value = Median(array)
    % MEDIAN  The median of all the elements.
    value = median(double(array(:)));
end
