function place = Minpos(array)
    % MINPOS  Where the first smallest element in row-major order lies, counted from 0.
    place = position_of(@min, array);
end
