function out = integral_box(I)
    P = padarray(double(I), [3 3], 'replicate');
    T = cumsum(cumsum(P, 1), 2);
    out = (T(7:end, 7:end) - T(1:end-6, 7:end) - T(7:end, 1:end-6) + T(1:end-6, 1:end-6)) / 36;
end
