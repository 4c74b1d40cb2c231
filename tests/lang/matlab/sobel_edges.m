function edges = sobel_edges(I)
    kernel = [-1 0 1; -2 0 2; -1 0 1];
    gx = conv2(double(I), kernel, 'same');
    gy = conv2(double(I), kernel', 'same');
    edges = sqrt(gx .^ 2 + gy .^ 2) > 100;
end
