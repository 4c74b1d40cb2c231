function response = harris(I)
    I = im2double(I);
    h = fspecial('sobel');
    Ix = imfilter(I, h', 'replicate');
    Iy = imfilter(I, h, 'replicate');
    g = fspecial('gaussian', 5, 1);
    A = filter2(g, Ix .^ 2);
    B = filter2(g, Iy .^ 2);
    C = filter2(g, Ix .* Iy);
    response = A .* B - C .^ 2 - 0.04 * (A + B) .^ 2;
end
