function RGB = draw_box(RGB)
    RGB([3, end-2], 4:end-3, 1) = 300;
    RGB(3:end-2, 4:2:8, :) = 0;
    RGB(1:2, 1:5, 2) = RGB(end-1:end, 5:-1:1, 3);
    RGB(6, 6, :) = [1 2 3];
end
