function value = Sum(array)
    % SUM  The sum of all the elements.
    value = sum(double(array(:)));
end
