function out = full_convolution(D)
    out = conv2([1 2 1], [1 -3 0 2], D) + conv2(D, [1 2 3 4; 5 6 7 8; 9 1 2 3]);
end
