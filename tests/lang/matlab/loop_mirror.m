function out = loop_mirror(RGB)
    [h, w, channels] = size(RGB);
    for i = 1:h
        for j = 1:w
            for c = 1:channels
                out(i, w - j + 1, c) = RGB(i, j, c) + 10 * c;
            end
        end
    end
end
