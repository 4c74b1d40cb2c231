function value = Min(array)
    % MIN  The smallest of all the elements.
    value = min(double(array(:)));
end
