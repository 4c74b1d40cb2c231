function out = saturation(RGB)
    x = im2double(RGB);
    [top, strongest] = max(x, [], 3);
    out = strongest + (top - min(x, [], 3)) ./ top;
    out(isnan(out)) = 0;
end
