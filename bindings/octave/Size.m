function sizes = Size(array)
    % SIZE  The size of an array; of a vector, its length.
    if isvector(array)
        sizes = numel(array);
    else
        sizes = size(array);
    end
end
