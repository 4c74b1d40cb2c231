function out = loop_mean(I)
    out = zeros(size(I));
    for y = 2:size(I, 1) - 1
        for x = 2:size(I, 2) - 1
            total = 0;
            for dy = -1:1
                for dx = -1:1
                    total = total + double(I(y + dy, x + dx));
                end
            end
            out(y, x) = total / 9;
        end
    end
    out = uint8(out);
end
