function check_size(array, sizes, name)
    actual = size(array);
    if ~isempty(sizes) && ~isequal(reshape(actual(actual ~= 1), 1, []), reshape(sizes(sizes ~= 1), 1, []))
        error('kasane:size', 'Type declares a size of %s, but %s is %s', mat2str(sizes), name, mat2str(actual));
    end
end
