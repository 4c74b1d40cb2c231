function out = despeckle(I)
    out = medfilt2(I, [3 3]);
end
