function out = loop_threshold(I)
    [rows, cols] = size(I);
    out = zeros(rows, cols, 'uint8');
    for i = 1:rows
        for j = 1:cols
            if I(i, j) < 60
                continue;
            elseif I(i, j) > 150
                out(i, j) = 255;
            else
                out(i, j) = I(i, j) / 3;
            end
        end
    end
end
