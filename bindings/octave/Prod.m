function value = Prod(array)
    % PROD  The product of all the elements.
    value = prod(double(array(:)));
end
