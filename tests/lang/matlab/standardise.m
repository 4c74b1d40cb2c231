function out = standardise(S)
    out = (S - mean(S(:))) / std(S(:));
end
