function out = box_mean(D)
    out = filter2(ones(5) / 25, D, 'valid');
end
