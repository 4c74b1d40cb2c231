function out = absolute_difference(I, J)
    out = (I - J) + (J - I);
end
