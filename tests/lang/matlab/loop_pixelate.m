function I = loop_pixelate(I)
    for i = 1:4:size(I, 1) - 3
        for j = 1:4:size(I, 2) - 3
            block = I(i:i+3, j:j+3);
            I(i:i+3, j:j+3) = mean(block(:));
        end
    end
end
