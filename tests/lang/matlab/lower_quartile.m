function out = lower_quartile(I)
    out = ordfilt2(I, 2, [0 1 0; 1 1 1; 0 1 0], 'symmetric');
end
