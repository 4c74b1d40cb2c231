% Functions of each element.

function yes = isinf(A)
    yes = abs(A) == Inf;
end

function yes = isfinite(A)
    yes = abs(A) < Inf;
end

function yes = xor(A, B)
    yes = logical(A) ~= logical(B);
end

function C = bsxfun(f, A, B)
    C = f(A, B);
end

function B = arrayfun(f, A)
    B = Map(f, A);
end

function radians = deg2rad(degrees)
    radians = degrees * (pi / 180);
end

function degrees = rad2deg(radians)
    degrees = radians * (180 / pi);
end

function y = sind(degrees)
    y = sin(degrees / 180 * pi) .* (mod(degrees, 180) ~= 0);
end

function y = cosd(degrees)
    y = sind(degrees + 90);
end

function degrees = atan2d(y, x)
    degrees = rad2deg(atan2(y, x));
end
