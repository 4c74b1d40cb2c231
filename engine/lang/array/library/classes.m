% Questions about classes and shapes, and conversions between the classes of images.

function yes = isa(A, name)
    yes = strcmp(class(A), name) || (strcmp(name, 'numeric') && isnumeric(A)) || ...
          (strcmp(name, 'float') && isfloat(A)) || (strcmp(name, 'integer') && isinteger(A));
end

function yes = ischar(A)
    yes = strcmp(class(A), 'char');
end

function yes = islogical(A)
    yes = strcmp(class(A), 'logical');
end

function yes = isfloat(A)
    yes = strcmp(class(A), 'double') || strcmp(class(A), 'single');
end

function yes = isinteger(A)
    switch class(A)
        case {'uint8', 'int8', 'uint16', 'int16', 'uint32', 'int32', 'uint64', 'int64'}
            yes = true;
        otherwise
            yes = false;
    end
end

function yes = isnumeric(A)
    yes = isfloat(A) || isinteger(A);
end

function yes = isempty(A)
    yes = numel(A) == 0;
end

function yes = isscalar(A)
    yes = _is_one(numel(A));
end

function yes = isvector(A)
    yes = ndims(A) == 2 && (_is_one(size(A, 1)) || _is_one(size(A, 2)));
end

function yes = ismatrix(A)
    yes = ndims(A) == 2;
end

function yes = isequal(A, B)
    if ischar(A) || ischar(B)
        yes = strcmp(A, B);
    else
        yes = ndims(A) == ndims(B) && all(size(A) == size(B)) && nnz(A ~= B) == 0;
    end
end

function holds = assert(holds, message, varargin)
    if nargin < 2
        message = 'an assertion failed';
    end
    if ~holds
        error(message);
    end
end

function value = intmax(name)
    if nargin < 1
        name = 'int32';
    end
    value = cast(Inf, name);
end

function value = intmin(name)
    if nargin < 1
        name = 'int32';
    end
    value = cast(-Inf, name);
end

% The values of black and white.
function [black, white] = _limits(A)
    black = 0;
    white = 1;
    if isinteger(A)
        black = double(intmin(class(A)));
        white = double(intmax(class(A)));
    end
end

function B = _converted(A, name)
    if isa(A, name)
        B = A;
        return;
    end
    [black, white] = _limits(A);
    [low, high] = _limits(cast(0, name));
    if isinteger(A) && high == 1
        B = (cast(A, name) - black) / (white - black);
    elseif isinteger(A)
        B = cast((double(A) - black) * (high - low) / (white - black) + low, name);
    else
        B = cast(A * (high - low) + low, name);
    end
end

function B = im2double(A)
    B = _converted(A, 'double');
end

function B = im2single(A)
    B = _converted(A, 'single');
end

function B = im2uint8(A)
    B = _converted(A, 'uint8');
end

function B = im2uint16(A)
    B = _converted(A, 'uint16');
end

function grey = rgb2gray(A)
    if size(A, 3) ~= 3
        error('rgb2gray takes an image of three channels');
    end
    colour = _as_float(A);
    grey = cast(0.298936 * colour(:, :, 1) + 0.587043 * colour(:, :, 2) + ...
                0.114021 * colour(:, :, 3), class(A));
end

function mask = im2bw(A, level)
    if nargin < 2
        level = 0.5;
    end
    if size(A, 3) == 3
        A = rgb2gray(A);
    end
    [black, white] = _limits(A);
    mask = A > black + level * (white - black);
end

function B = mat2gray(A, limits)
    B = double(A);
    if nargin < 2
        limits = [Min(B), Max(B)];
    end
    limits = double(limits);
    if limits(1) ~= limits(2)
        B = (B - limits(1)) / (limits(2) - limits(1));
    end
    B = min(max(B, 0), 1);
end

function B = imcomplement(A)
    if islogical(A)
        B = ~A;
    else
        [black, white] = _limits(A);
        B = (black + white) - A;
    end
end

function C = imabsdiff(A, B)
    C = cast(abs(_as_float(A) - _as_float(B)), class(A));
end

function B = _as_float(A)
    B = A;
    if ~isfloat(A)
        B = double(A);
    end
end
