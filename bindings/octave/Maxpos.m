function place = Maxpos(array)
    % MAXPOS  Where the first largest element in row-major order lies, counted from 0.
    place = position_of(@max, array);
end
