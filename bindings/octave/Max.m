function value = Max(array)
    % MAX  The largest of all the elements.
    value = max(double(array(:)));
end
