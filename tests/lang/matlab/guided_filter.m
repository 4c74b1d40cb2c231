function q = guided_filter(D, I)
    p = im2double(I);
    box = @(x) imfilter(x, fspecial('average', 5), 'replicate');
    mean_d = box(D);
    mean_p = box(p);
    a = (box(D .* p) - mean_d .* mean_p) ./ (box(D .* D) - mean_d .^ 2 + 0.01);
    q = box(a) .* D + box(mean_p - a .* mean_d);
end
