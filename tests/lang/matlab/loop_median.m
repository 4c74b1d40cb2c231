function out = loop_median(I)
    out = I;
    for j = 2:size(I, 2) - 1
        for i = 2:size(I, 1) - 1
            window = I(i-1:i+1, j-1:j+1);
            sorted = sort(window(:));
            out(i, j) = sorted(5);
        end
    end
end
