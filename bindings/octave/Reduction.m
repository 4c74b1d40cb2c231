function total = Reduction(f, start, array)
    % REDUCTION  The last total of F(total, element) along the first axis.
    totals = running_totals(f, start, array);
    if isvector(totals)
        total = totals{end};
    else
        sizes = size(totals);
        total = gathered(reshape(totals(end, :), [ones(1, ismatrix(totals)), sizes(2:end)]));
    end
end
