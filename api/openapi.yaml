openapi: 3.0.3
info:
  title: xrayd
  version: "1"
  description: |
    X-rays of detector geometries. Upload a geometry once, then ask for pictures and numbers.

    Lengths are mm and angles are degrees. A list of numbers is separated by commas. A parameter that is
    unknown, repeated (but for `group`) or without effect on the request is a 400. Every GET also answers HEAD.

    A volume or material is named exactly, or without its `0x` suffix if that is unique.
servers:
  - url: .
    description: Where this document is served, which may be under a proxy's path.
security:
  - {}
  - token: []
tags:
  - {name: geometries, description: What the service holds}
  - {name: questions, description: Pictures of a geometry and numbers about its material}
  - {name: service, description: "Health, metrics and the viewer"}

paths:
  /v1/geometries:
    post:
      tags: [geometries]
      operationId: upload
      summary: Upload a geometry
      description: >
        The body is GDML, a ROOT file, an STL, OBJ or PLY mesh, or an archive of GDML files or of meshes; plain or
        compressed. It is recognised by its bytes, whatever the Content-Type. `material`, `unit` and `object` are
        part of the id.
      parameters:
        - name: name
          in: query
          description: Works wherever the id does, and moves to the newest upload that gives it. Not 32 hex digits.
          schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}
        - name: entry
          in: query
          description: The archive's main file. Needed only when several files are included by no other.
          schema: {type: string, minLength: 1}
        - name: material
          in: query
          description: What a mesh is made of, such as `G4_Al`. A mesh needs it, unless `parts.json` says.
          schema: {type: string, minLength: 1}
        - name: unit
          in: query
          description: The unit of length of a mesh, `mm` by default; or of a ROOT file, `cm` or `mm`.
          schema: {type: string, minLength: 1}
        - name: object
          in: query
          description: Which geometry to take from a ROOT file that holds several.
          schema: {type: string, minLength: 1}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
                name: {type: string, description: In place of the parameter.}
                entry: {type: string, description: In place of the parameter.}
                material: {type: string, description: In place of the parameter.}
                unit: {type: string, description: In place of the parameter.}
                object: {type: string, description: In place of the parameter.}
      responses:
        "200":
          description: This content was known already. If its stored copy was damaged, it is now repaired.
          headers:
            Location: {description: Relative to the request., schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Geometry"}}}
        "201":
          description: Stored on disk, and ready.
          headers:
            Location: {description: Relative to the request., schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Geometry"}}}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}
    get:
      tags: [geometries]
      operationId: list
      summary: List the geometries
      parameters:
        - name: limit
          in: query
          description: At most so many entries. Without it all are listed.
          schema: {type: integer, minimum: 1, maximum: 1000000}
        - name: after
          in: query
          description: The `next` of the page before.
          schema: {type: string, pattern: "^[0-9TZ:.-]{0,24}_[0-9a-f]{32}$"}
      responses:
        "200":
          description: All of them, or a page.
          content:
            application/json:
              schema:
                type: object
                required: [geometries, damaged]
                properties:
                  total: {type: integer, description: With `limit` or `after`. How many are stored.}
                  next: {type: string, nullable: true, description: With `limit` or `after`. Null on the last page.}
                  geometries:
                    type: array
                    description: The newest first.
                    items: {$ref: "#/components/schemas/Geometry"}
                  damaged:
                    type: array
                    description: Stored geometries and names that cannot be served. Upload them again, or delete them.
                    items:
                      type: object
                      required: [names, detail]
                      properties:
                        id: {type: string}
                        names: {type: array, items: {type: string}}
                        detail: {type: string}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      tags: [geometries]
      operationId: describe
      summary: Describe a geometry
      responses:
        "200":
          description: Its size, bounds and warnings.
          content: {application/json: {schema: {$ref: "#/components/schemas/Geometry"}}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}
    delete:
      tags: [geometries]
      operationId: delete
      summary: Delete a geometry and all its names
      responses:
        "204": {description: Deleted. Requests under way still finish.}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/render:
    get:
      tags: [questions]
      operationId: render
      summary: An X-ray
      description: |
        Each pixel adds up a quantity along the ray through its centre. Rays run along w, and the image's axes
        are u = up × w (rightwards) and v = w × u (upwards). Row 0 is the top in every format.

        In a PNG, level L of top level T (255 or 65535) stands for low + (high − low) L/T on a linear scale,
        and for low (high/low)^(L/T) on a log scale. Its text chunks repeat the X-Xray headers.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: view
          in: query
          description: >
            `x` (or `1`) has y rightwards and z upwards; `y` (`2`) has z and x; `z` (`3`) has x and y.
            `etaphi` and `thetaphi` look outwards from `origin`, with η or θ rightwards and φ upwards.
          schema: {type: string, enum: [x, "y", z, "1", "2", "3", etaphi, thetaphi], default: z}
        - $ref: "#/components/parameters/direction"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/origin"
        - name: source
          in: query
          description: >
            Makes a cone beam: each ray starts at this point and runs through its pixel in the image plane,
            which must not hold the point.
          explode: false
          schema: {$ref: "#/components/schemas/Vector"}
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/window"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/overlap"
        - name: quantity
          in: query
          description: >
            `density`: Σ ρ·length in g/cm². `x0`, `lambda`: Σ length/X0, Σ length/λ. `length`: mm in the
            materials that count. `steps`: volumes crossed, as `/ray` lists them. `transmission`: the share of
            photons of `energy` that pass without interacting.
          schema: {type: string, enum: [density, x0, lambda, length, steps, transmission], default: density}
        - $ref: "#/components/parameters/energy"
        - name: samples
          in: query
          description: A pixel is the mean of n × n rays.
          schema: {type: integer, minimum: 1, maximum: 16, default: 1}
        - $ref: "#/components/parameters/minus"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - name: format
          in: query
          description: "`f32` is bare little-endian float32; `npy` is the same as a NumPy file of shape (height, width)."
          schema: {type: string, enum: [png, f32, npy], default: png}
        - name: scale
          in: query
          description: PNG only. Chosen from the image if left out. A difference is always linear.
          schema: {type: string, enum: [linear, log]}
        - name: limits
          in: query
          description: PNG only. The values at the two ends of the colour map. Found from the image if left out.
          explode: false
          schema: {$ref: "#/components/schemas/Interval"}
        - name: colormap
          in: query
          description: PNG only. `gray`, or with `minus`, `diverging`, which is white at zero.
          schema: {type: string, enum: [gray, grey, viridis, magma, inferno, plasma, cividis, diverging]}
        - name: bits
          in: query
          description: PNG only. 16 bits are always gray.
          schema: {type: integer, enum: [8, 16], default: 8}
      responses:
        "200":
          description: The image.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            X-Xray-Width: {$ref: "#/components/headers/X-Xray-Width"}
            X-Xray-Height: {$ref: "#/components/headers/X-Xray-Height"}
            X-Xray-Window: {$ref: "#/components/headers/X-Xray-Window"}
            X-Xray-Axes: {$ref: "#/components/headers/X-Xray-Axes"}
            X-Xray-Basis: {$ref: "#/components/headers/X-Xray-Basis"}
            X-Xray-Unit: {$ref: "#/components/headers/X-Xray-Unit"}
            X-Xray-Backend: {$ref: "#/components/headers/X-Xray-Backend"}
            X-Xray-Scale:
              description: PNG only.
              schema: {type: string, enum: [linear, log]}
            X-Xray-Limits:
              description: PNG only. `low,high`.
              schema: {type: string}
            X-Xray-Colormap:
              description: PNG only. Its name.
              schema: {type: string}
            X-Xray-Colors:
              description: PNG only. Evenly spaced `#rrggbb` colours from low to high, for drawing a colour bar.
              schema: {type: string, example: "#000000,#101010,#202020"}
            X-Xray-Overlap: {$ref: "#/components/headers/X-Xray-Overlap"}
          content:
            image/png: {schema: {type: string, format: binary}}
            application/octet-stream: {schema: {type: string, format: binary}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/slice:
    get:
      tags: [questions]
      operationId: slice
      summary: The image plane itself, by material
      description: The plane goes through `origin`. Its axes and window are those of `/render`.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: view
          in: query
          description: The plane's normal.
          schema: {type: string, enum: [x, "y", z, "1", "2", "3"], default: z}
        - $ref: "#/components/parameters/direction"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/origin"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/window"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - name: outline
          in: query
          description: >
            PNG and SVG only. Volumes, by comma-separated names or `*` patterns, whose solids are outlined: each
            copy whole, even where it overlaps, sticks out or does not count. The first item is magenta
            (`#ff00c8`), and the second cyan (`#00c8ff`).
          schema: {type: string, minLength: 1}
        - name: format
          in: query
          description: >
            `png`: each material in its `color` of `/materials`, white where nothing counts, and the legend as
            JSON in the text chunk `Legend`. `svg`: that picture with axes and a legend. `json`: the legend
            alone. `npy` (int32), `i32` and `f32` (bare, little-endian): each pixel's material by its `index`,
            or −1 where nothing counts.
          schema: {type: string, enum: [png, svg, json, npy, i32, f32], default: png}
      responses:
        "200":
          description: The slice.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Server-Timing: {$ref: "#/components/headers/Server-Timing"}
            X-Xray-Width: {$ref: "#/components/headers/X-Xray-Width"}
            X-Xray-Height: {$ref: "#/components/headers/X-Xray-Height"}
            X-Xray-Window: {$ref: "#/components/headers/X-Xray-Window"}
            X-Xray-Axes: {$ref: "#/components/headers/X-Xray-Axes"}
            X-Xray-Basis: {$ref: "#/components/headers/X-Xray-Basis"}
            X-Xray-Unit: {$ref: "#/components/headers/X-Xray-Unit"}
            X-Xray-Backend: {$ref: "#/components/headers/X-Xray-Backend"}
          content:
            image/png: {schema: {type: string, format: binary}}
            image/svg+xml: {schema: {type: string}}
            application/json: {schema: {$ref: "#/components/schemas/Legend"}}
            application/octet-stream: {schema: {type: string, format: binary}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/ray:
    get:
      tags: [questions]
      operationId: ray
      summary: What one ray crosses
      description: >
        Give `direction`, or `phi` with `eta` or `theta`. To follow a pixel of a parallel view, start at its
        point in the image plane and give `range=-inf,inf`. `within` cuts the ray as `range` does: nothing is
        listed outside the cylinder.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/origin"
        - name: direction
          in: query
          description: Of any length but 0.
          explode: false
          schema: {$ref: "#/components/schemas/Vector"}
          example: [1, 0, 0]
        - {name: eta, in: query, schema: {type: number, minimum: -40, maximum: 40}}
        - {name: theta, in: query, schema: {type: number, minimum: 0, maximum: 180}}
        - {name: phi, in: query, schema: {type: number, minimum: -720, maximum: 720, default: 0}}
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/overlap"
        - $ref: "#/components/parameters/energy"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - $ref: "#/components/parameters/table_format"
      responses:
        "200":
          description: The intervals in order, those in the world too.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Ray"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/budget:
    get:
      tags: [questions]
      operationId: budget
      summary: The material budget against an angle
      description: Rays go outwards from `origin`. A value is the mean over its bin and over the other angle.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: axis
          in: query
          schema: {type: string, enum: [eta, theta, costheta, phi], default: eta}
        - name: bins
          in: query
          schema: {type: integer, minimum: 1, maximum: 10000, default: 50}
        - name: span
          in: query
          description: The outer edges of the bins. By default −3,3 in η, and all of θ, cos θ or φ.
          explode: false
          schema: {$ref: "#/components/schemas/Interval"}
        - name: over
          in: query
          description: What to average over. φ, by default −180,180; or for `axis=phi`, η, by default −3,3.
          explode: false
          schema: {$ref: "#/components/schemas/Interval"}
        - name: quantity
          in: query
          schema: {type: string, enum: [x0, lambda, density, length], default: x0}
        - name: by
          in: query
          description: >
            `volume` splits among the daughters of the rendered volume, or as `mother` or `parts` says; either
            of those implies it. What lies in none of them goes under the rendered volume's name.
          schema: {type: string, enum: [material, volume, none], default: material}
        - $ref: "#/components/parameters/group"
        - $ref: "#/components/parameters/mother"
        - $ref: "#/components/parameters/parts"
        - $ref: "#/components/parameters/top"
        - name: rays
          in: query
          description: >
            About how many to trace in all. By default a million on a GPU and 100,000 on the CPU, and no fewer
            than 100 a bin.
          schema: {type: integer, minimum: 1, maximum: 1000000000}
        - $ref: "#/components/parameters/origin"
        - $ref: "#/components/parameters/range"
        - $ref: "#/components/parameters/overlap"
        - $ref: "#/components/parameters/minus"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - name: format
          in: query
          description: "`svg` is a stacked plot with axes and a legend. `text` is an aligned table."
          schema: {type: string, enum: [json, csv, text, svg], default: json}
        - name: title
          in: query
          description: SVG only. The plot's heading; the rendered volume's name by default.
          schema: {type: string, minLength: 1}
      responses:
        "200":
          description: The budget.
          headers:
            X-Xray-Unit: {$ref: "#/components/headers/X-Xray-Unit"}
            X-Xray-Backend: {$ref: "#/components/headers/X-Xray-Backend"}
            X-Xray-Overlap: {$ref: "#/components/headers/X-Xray-Overlap"}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Budget"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
            image/svg+xml: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/rays:
    post:
      tags: [questions]
      operationId: rays
      summary: What many straight or curved tracks cross
      description: The read-only token may ask. At most 16,777,216 rows, and 1 GiB of reply. Rows are numbered from 0.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: quantity
          in: query
          description: >
            The columns, separated by commas: `density`, `x0`, `lambda`, `length`, `steps` or `transmission`.
            By default the first three. With `by=material` it is one of the first four, by default `length`.
          schema: {type: string, minLength: 1}
        - name: by
          in: query
          description: "`material` gives a column for each material, by its `index` in `/materials`."
          schema: {type: string, enum: [none, material], default: none}
        - name: segments
          in: query
          description: Lists the stretches that count, as a .npz.
          schema: {type: boolean, default: false}
        - name: field
          in: query
          description: A uniform field along z, in tesla. Each row then needs its q/p, and is a helix.
          schema: {type: number, minimum: -1000, maximum: 1000}
        - name: sagitta
          in: query
          description: How far the chords that are traced may lie from a helix, in mm.
          schema: {type: number, minimum: 0.000001, maximum: 1000, default: 0.01}
        - name: format
          in: query
          description: "`npz` with `segments=true`, and otherwise `npy`."
          schema: {type: string, enum: [npy, npz]}
        - $ref: "#/components/parameters/energy"
        - $ref: "#/components/parameters/overlap"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
      requestBody:
        required: true
        description: >
          Rows of x, y, z, dx, dy, dz, then a length in mm (infinite or null for no limit), then q/p in e/(GeV/c).
        content:
          application/json:
            schema:
              type: array
              items: {type: array, minItems: 6, maxItems: 8, items: {type: number, nullable: true}}
            example: [[0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 1, 0.5]]
          application/octet-stream:
            schema: {type: string, format: binary, description: "A .npy of shape (N, 6 to 8), float32 or float64"}
      responses:
        "200":
          description: >
            A float32 .npy of shape (N, columns). With `segments`, a .npz in which `offsets` (N + 1) lead into `from`,
            `to`, `material` and `volume`; the last two index `materials` and `volumes`.
          headers:
            X-Xray-Columns: {description: The quantities, schema: {type: string}}
            X-Xray-Unit: {description: Of each quantity, schema: {type: string}}
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
            application/zip: {schema: {type: string, format: binary}}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/grid:
    get:
      tags: [questions]
      operationId: grid
      summary: The mean material in Cartesian or cylindrical cells
      parameters:
        - $ref: "#/components/parameters/id"
        - name: axes
          in: query
          description: One to three of x, y and z, or of r, phi and z, in any order.
          schema: {type: string, minLength: 1, default: "z,r"}
        - name: bins
          in: query
          description: Cells along each axis. By default 600 along the longer of one or two axes, or 64 along each of three.
          explode: false
          schema: {type: array, minItems: 1, maxItems: 3, items: {type: integer, minimum: 1, maximum: 1000000}}
        - name: span
          in: query
          description: The outer edges, low and high for each axis. By default they fit the contents.
          explode: false
          schema: {type: array, minItems: 2, maxItems: 6, items: {type: number}}
        - name: over
          in: query
          description: Low and high for each axis that is left out, in the order x, y, z or r, phi, z. By default the whole volume.
          explode: false
          schema: {type: array, minItems: 2, maxItems: 4, items: {type: number}}
        - name: quantity
          in: query
          description: The density in g/cm³, or 1/X0 or 1/λ per mm.
          schema: {type: string, enum: [density, x0, lambda], default: density}
        - name: samples
          in: query
          description: At least how many lines cross each cell. The default depends on the cells and on the back end.
          schema: {type: integer, minimum: 1, maximum: 1000000000}
        - name: format
          in: query
          description: "`npy` is float32 in the shape of `bins`, rising along each axis. `png` and `svg` need two axes: rightwards, then upwards."
          schema: {type: string, enum: [npy, png, svg], default: npy}
        - name: title
          in: query
          description: The heading of an SVG.
          schema: {type: string, minLength: 1}
        - name: scale
          in: query
          description: PNG and SVG only. Chosen from the cells if left out.
          schema: {type: string, enum: [linear, log]}
        - name: limits
          in: query
          description: PNG and SVG only. The values at the two ends of the colour map. Found from the cells if left out.
          explode: false
          schema: {$ref: "#/components/schemas/Interval"}
        - name: colormap
          in: query
          description: PNG and SVG only.
          schema: {type: string, enum: [gray, grey, viridis, magma, inferno, plasma, cividis, diverging]}
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
      responses:
        "200":
          description: The cells. With two axes the headers of an image are there too.
          headers:
            X-Xray-Axes: {schema: {type: string}}
            X-Xray-Bins: {schema: {type: string}}
            X-Xray-Span: {schema: {type: string}}
            X-Xray-Over: {description: Only if an axis is left out, schema: {type: string}}
            X-Xray-Samples: {description: The lines that crossed each cell, schema: {type: string}}
            X-Xray-Unit: {schema: {type: string, enum: [g/cm3, X0/mm, lambda/mm]}}
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
            image/png: {schema: {type: string, format: binary}}
            image/svg+xml: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/mass:
    get:
      tags: [questions]
      operationId: mass
      summary: The mass, in parts
      description: It counts what a picture counts, so overlaps count once.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: by
          in: query
          schema: {type: string, enum: [material, volume, element, none], default: material}
        - name: precision
          in: query
          description: The most that `error` may be, as a share of the total.
          schema: {type: number, minimum: 0.000001, maximum: 1, default: 0.001}
        - name: seed
          in: query
          description: Another seed gives an independent estimate.
          schema: {type: integer, minimum: 0, maximum: 4294967295, default: 0}
        - $ref: "#/components/parameters/group"
        - $ref: "#/components/parameters/mother"
        - $ref: "#/components/parameters/parts"
        - $ref: "#/components/parameters/top"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - $ref: "#/components/parameters/table_format"
      responses:
        "200":
          description: Masses in kg. Each error is three standard errors.
          content:
            application/json:
              schema:
                type: object
                required: [unit, by, total, error, rays, parts, errors]
                properties:
                  unit: {type: string, enum: [kg]}
                  by: {type: string}
                  total: {type: number}
                  error: {type: number}
                  rays: {type: integer}
                  parts: {type: object, additionalProperties: {type: number}}
                  errors: {type: object, additionalProperties: {type: number}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/overlaps:
    get:
      tags: [questions]
      operationId: overlaps
      summary: Siblings that overlap, and daughters that stick out
      description: >
        One entry for each kind and pair of logical volumes, deepest first unless `sort=mass`. The search samples,
        so it can miss a small overlap. A pair is left out if either is hidden, if neither is shown, or if the
        materials of both are filtered out.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: limit
          in: query
          schema: {type: integer, minimum: 0, maximum: 1000000, default: 1000}
        - name: samples
          in: query
          description: Rays for each placement and for each pair of siblings. The reply gives the default.
          schema: {type: integer, minimum: 1, maximum: 1000000}
        - name: tolerance
          in: query
          description: What is no deeper than this, in mm, only touches. The reply gives the default.
          schema: {type: number, minimum: 1.0e-9, maximum: 1000000}
        - {name: sort, in: query, schema: {type: string, enum: [depth, mass], default: depth}}
        - name: minus
          in: query
          description: Another geometry. Only pairs that it lacks are listed; names match without their address suffixes.
          schema: {type: string, minLength: 1}
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - $ref: "#/components/parameters/table_format"
      responses:
        "200":
          description: What was found, and how densely it was looked for.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Overlaps"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/volumes:
    get:
      tags: [questions]
      operationId: volumes
      summary: The volume tree
      description: >
        The rendered volume and each logical volume and assembly in it, once, level by level. To open one node of
        the tree, ask for `volume=NAME&depth=1`. The filters leave out volumes by their material, by `hide` and `show`, and
        where no copy's bounds reach into `within`.
      parameters:
        - $ref: "#/components/parameters/id"
        - name: search
          in: query
          description: A part of the name, in either case; or a `*` pattern for all of it.
          schema: {type: string}
        - name: depth
          in: query
          description: How many levels below the rendered volume to list. All by default.
          schema: {type: integer, minimum: 0, maximum: 1000}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 1000000000, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 10000, default: 1000}}
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - $ref: "#/components/parameters/table_format"
      responses:
        "200":
          description: One page of volumes.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Volumes"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /v1/geometries/{id}/materials:
    get:
      tags: [questions]
      operationId: materials
      summary: The materials
      description: >
        All of the geometry's; or with `volume`, `hide`, `show` or `within`, those of the volumes that `/volumes` lists.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/volume"
        - $ref: "#/components/parameters/exclude"
        - $ref: "#/components/parameters/only"
        - $ref: "#/components/parameters/hide"
        - $ref: "#/components/parameters/show"
        - $ref: "#/components/parameters/within"
        - $ref: "#/components/parameters/table_format"
      responses:
        "200":
          description: The materials, by index.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Materials"}}
            text/csv: {schema: {type: string}}
            text/plain: {schema: {type: string}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /healthz:
    get:
      tags: [service]
      operationId: health
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content: {application/json: {schema: {type: object}}}
        4XX: {$ref: "#/components/responses/Refused"}

  /readyz:
    get:
      tags: [service]
      operationId: readiness
      summary: Whether it can render
      security: []
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema:
                type: object
                required: [backend]
                properties:
                  status: {type: string, enum: [ready]}
                  backend: {type: string, enum: [cuda, cpu]}
                  device: {type: string, description: "The card, or the CPU's threads and vector instructions."}
                  fallback: {type: string, description: "Why `--backend auto` is not on a GPU."}
                  version: {type: string}
        4XX: {$ref: "#/components/responses/Refused"}
        5XX: {$ref: "#/components/responses/Unable"}

  /metrics:
    get:
      tags: [service]
      operationId: metrics
      summary: Prometheus metrics
      security: []
      responses:
        "200":
          description: In the text exposition format.
          content: {text/plain: {schema: {type: string}}}
        4XX: {$ref: "#/components/responses/Refused"}

  /openapi.yaml:
    get:
      tags: [service]
      operationId: specification
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.
          content: {application/yaml: {}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}

  /:
    get:
      tags: [service]
      operationId: viewer
      summary: The viewer
      description: Its query holds `geometry` and the parameters of the requests.
      security: []
      responses:
        "200":
          description: The page.
          content: {text/html: {schema: {type: string}}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}

  /viewer/{file}:
    get:
      tags: [service]
      operationId: viewerFile
      summary: A script, style sheet or icon of the viewer
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string, minLength: 1}, example: index.html}
      responses:
        "200":
          description: The file.
          content: {"*/*": {}}
        "304": {$ref: "#/components/responses/Unchanged"}
        4XX: {$ref: "#/components/responses/Refused"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Needed under /v1 if the daemon has a token file.

  parameters:
    id:
      name: id
      in: path
      required: true
      description: A geometry's id or one of its names.
      schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}
      example: example
    direction:
      name: direction
      in: query
      description: w, in place of `view`.
      explode: false
      schema: {$ref: "#/components/schemas/Vector"}
    up:
      name: up
      in: query
      description: Not parallel to the direction. With `direction`, it is 0,1,0 by default, or 1,0,0 along y.
      explode: false
      schema: {$ref: "#/components/schemas/Vector"}
    origin:
      name: origin
      in: query
      description: The zero of the image plane, or where outward rays start. 0,0,0 by default.
      explode: false
      schema: {$ref: "#/components/schemas/Vector"}
    width:
      name: width
      in: query
      description: >
        Pixels. One side left out follows from square pixels, or for a map of angles from a ratio of 2 to 1.
        With neither, the longer side is 1024.
      schema: {type: integer, minimum: 1, maximum: 65536}
    height:
      name: height
      in: query
      description: Pixels; see `width`.
      schema: {type: integer, minimum: 1, maximum: 65536}
    window:
      name: window
      in: query
      description: >
        `umin,umax,vmin,vmax`: the image's outer edges, like matplotlib's `extent`. By default it frames the
        detector; it is −5,5,−180,180 for `etaphi` and 0,180,−180,180 for `thetaphi`.
      explode: false
      schema: {type: array, minItems: 4, maxItems: 4, items: {type: number}}
    range:
      name: range
      in: query
      description: >
        `near,far` along the ray; `-inf` and `inf` leave an end open. Parallel rays measure it from the image
        plane and take all by default. Other rays measure it from their start, and take `0,inf`.
      explode: false
      schema: {$ref: "#/components/schemas/Interval"}
    energy:
      name: energy
      in: query
      description: Of the photons, in keV, for their transmission.
      schema: {type: number, minimum: 0.1, maximum: 800}
    minus:
      name: minus
      in: query
      description: >
        The id or name of a geometry to subtract, on the same rays. A filter need match in only one of the two;
        one that lacks the `volume` counts 0. Names that differ only in their `0x` suffix are taken as the same.
      schema: {type: string, minLength: 1}
    volume:
      name: volume
      in: query
      description: Take this logical volume or assembly alone, in its own frame. The world by default.
      schema: {type: string, minLength: 1}
    exclude:
      name: exclude
      in: query
      description: Materials that count 0, by comma-separated names or `*` patterns. Each must match something.
      schema: {type: string, minLength: 1}
    only:
      name: only
      in: query
      description: The only materials that count, less those of `exclude`.
      schema: {type: string, minLength: 1}
    hide:
      name: hide
      in: query
      description: Volumes or assemblies that count 0 where they stand, with all that is in them, by names or `*` patterns.
      schema: {type: string, minLength: 1}
    show:
      name: show
      in: query
      description: >
        The only volumes or assemblies that count, where they stand and with all that is in them, by names or `*`
        patterns. `hide` wins over it.
      schema: {type: string, minLength: 1}
    overlap:
      name: overlap
      in: query
      description: >
        Who gets an interval that several volumes hold. `placed`: the sibling placed first, and a daughter only
        inside its mother. `geant4`: as Geant4's navigator decides, which depends on the ray's direction and start.
      schema: {type: string, enum: [placed, geant4], default: placed}
    group:
      name: group
      in: query
      description: >
        `LABEL=NAMES`, repeated: labelled parts in this order, and then the rest as `(other materials)` or
        `(other volumes)`. The names or `*` patterns are of materials, or with `by=volume` of volumes. What
        two groups name goes to the first. A volume takes all that is in it, but for the volumes of other groups.
      schema: {type: array, maxItems: 1000, items: {type: string, pattern: "^[^=]+=.+$"}}
    mother:
      name: mother
      in: query
      description: Split among the daughters of this volume, still tracing all of the rendered one.
      schema: {type: string, minLength: 1}
    parts:
      name: parts
      in: query
      description: >
        Split among these volumes, by comma-separated names or `*` patterns. Each takes all that is in it,
        but for other parts. A pattern makes one part.
      schema: {type: string, minLength: 1}
    top:
      name: top
      in: query
      description: >
        Keep this many of the largest parts, and add up the rest as `(other)`, which gets more brackets if a part
        has that name. All by default; 11 in SVG.
      schema: {type: integer, minimum: 1, maximum: 65535}
    within:
      name: within
      in: query
      description: "`r,z`: count only inside the cylinder of that radius and half-length about the z axis. Either may be `inf`."
      explode: false
      schema: {type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: 0, exclusiveMinimum: true}}
    table_format:
      name: format
      in: query
      description: >
        `text` is an aligned table. In `csv`, a name that a spreadsheet would take for a formula gets an
        apostrophe before it.
      schema: {type: string, enum: [json, csv, text], default: json}

  headers:
    ETag:
      description: Send it back as If-None-Match for a 304.
      required: true
      schema: {type: string}
    Server-Timing:
      description: The `queue`, `trace` and `encode` durations in ms.
      required: true
      schema: {type: string}
    X-Xray-Width: {required: true, schema: {type: integer}}
    X-Xray-Height: {required: true, schema: {type: integer}}
    X-Xray-Window:
      description: "`umin,umax,vmin,vmax`, as used."
      required: true
      schema: {type: string}
    X-Xray-Axes:
      description: The names of the rightward and the upward axis.
      required: true
      schema: {type: string, enum: ["x,y", "y,z", "z,x", "u,v", "eta,phi", "theta,phi"]}
    X-Xray-Basis:
      description: The unit vectors u, v and w, as nine numbers. Not in a map of angles.
      schema: {type: string}
    X-Xray-Unit:
      required: true
      schema: {type: string, enum: [g/cm2, X0, lambda, mm, volumes, fraction, material]}
    X-Xray-Overlap:
      description: >
        Present if the answer depends on an overlap. It reads as a query string, with the names percent-encoded.
        `first` and `second` are the two volumes with the most at stake: a sibling and one placed before it, or a
        daughter and the mother that it leaves. `point` is where, and `stake` is the most that they change one
        ray, in the answer's unit. That ray is in an image's `column` and `row`, or in a budget's `bin`, from 0.
        The rays are ranked by an estimate, so another may have more at stake.
      schema: {type: string, example: "column=12&row=40&point=1.5,-20,300&first=Pipe&second=Flange&stake=3.1"}
    X-Xray-Backend: {required: true, schema: {type: string, enum: [cuda, cpu]}}

  responses:
    Unchanged:
      description: The answer has the ETag given in If-None-Match.
    Refused:
      description: >
        400: a bad or unknown parameter. 401: no valid token. 403: not allowed. 404: no such geometry or route.
        413: past a limit on size or memory. 415: a Content-Encoding that cannot be read. 422: the geometry is
        invalid or cannot answer this, or its stored copy is damaged.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unable:
      description: "503: busy, stopping, or past the deadline. 507: the disk or its quota is full."
      headers:
        Retry-After: {description: Seconds to wait when busy., schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Vector: {type: array, minItems: 3, maxItems: 3, items: {type: number}}
    Interval: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
    Numbers: {type: array, items: {type: number}}
    Color: {type: string, pattern: "^#[0-9a-f]{6}$"}
    Bounds:
      type: object
      description: An axis-aligned box. That of an empty solid is a point.
      required: [min, max]
      properties:
        min: {$ref: "#/components/schemas/Vector"}
        max: {$ref: "#/components/schemas/Vector"}

    Problem:
      type: object
      description: RFC 9457.
      required: [title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause.}
        file: {type: string, description: The uploaded file at fault.}
        line: {type: integer}

    Geometry:
      type: object
      required: [id, names, volumes, placements, bounds, warnings]
      properties:
        id: {type: string, pattern: "^[0-9a-f]{32}$", description: "A hash of the unpacked files, the entry and the options."}
        names: {type: array, items: {type: string}}
        created: {type: string, format: date-time, description: When this content was stored.}
        size: {type: integer, description: "Bytes of the stored upload, as it was sent."}
        entry: {type: string, nullable: true, description: The archive's main file.}
        options:
          type: object
          description: The upload's `material`, `unit` and `object`, if it had any.
          additionalProperties: {type: string}
        resident: {type: boolean, description: Whether the daemon that answers has it on its device just now.}
        world: {type: string, description: The world volume's name.}
        volumes: {type: integer, description: Logical volumes.}
        materials: {type: integer}
        placements: {type: number, description: "The fully expanded tree, the world included."}
        bounds: {$ref: "#/components/schemas/Bounds"}
        device_bytes: {type: integer, description: What it takes on a GPU.}
        warnings:
          type: array
          items:
            type: object
            required: [kind, message, count, file, line]
            properties:
              kind: {type: string}
              message: {type: string}
              count: {type: integer}
              file: {type: string, nullable: true}
              line: {type: integer, nullable: true}

    Legend:
      type: object
      required: [width, height, window, legend]
      properties:
        width: {type: integer}
        height: {type: integer}
        window: {$ref: "#/components/schemas/Numbers"}
        legend:
          type: array
          description: The materials in the picture, the most pixels first.
          items:
            type: object
            required: [index, name, color, density, pixels]
            properties:
              index: {type: integer}
              name: {type: string}
              color: {$ref: "#/components/schemas/Color"}
              density: {type: number, description: g/cm³}
              pixels: {type: integer}

    Ray:
      type: object
      required: [origin, direction, total, segments]
      properties:
        origin: {$ref: "#/components/schemas/Vector"}
        direction: {$ref: "#/components/schemas/Vector"}
        total:
          type: object
          description: What the ray's pixel holds for each quantity.
          required: [density, x0, lambda, length, steps]
          properties:
            density: {type: number}
            x0: {type: number, nullable: true}
            lambda: {type: number, nullable: true}
            length: {type: number}
            steps: {type: integer}
            transmission: {type: number, nullable: true, description: With `energy`.}
        segments:
          type: array
          items:
            type: object
            description: >
              `density`, `x0`, `lambda` and `transmission` are running totals. The last three are null from the
              first material on that has a density but no composition.
            required: [from, to, thickness, volume, material, counted, density, x0, lambda, path, displaced]
            properties:
              from: {type: number}
              to: {type: number}
              thickness: {type: number}
              volume: {type: string}
              material: {type: string}
              counted: {type: boolean, description: "False if `only`, `exclude`, `hide` or `show` leaves it out."}
              density: {type: number, description: g/cm²}
              x0: {type: number, nullable: true}
              lambda: {type: number, nullable: true}
              transmission: {type: number, nullable: true}
              path:
                type: array
                description: The rendered volume, then each placement down to this volume.
                items: {$ref: "#/components/schemas/Placement"}
              displaced:
                type: array
                description: The volumes off its path that hold some of it too, and lose it by the overlap rule.
                items: {type: string}

    Placement:
      type: string
      description: >
        The physvol's name, or else its volume's; then `#` and the copy number, unless that is 0; then, if a
        sibling is called the same, its position among the mother's daughters in brackets, from 0.

    Budget:
      type: object
      required: [axis, quantity, unit, by, over, rays, edges, total, parts, warnings]
      properties:
        axis: {type: string}
        quantity: {type: string}
        unit: {type: string}
        by: {type: string}
        over: {$ref: "#/components/schemas/Interval"}
        rays: {type: integer, description: How many were traced.}
        edges: {$ref: "#/components/schemas/Numbers"}
        total: {$ref: "#/components/schemas/Numbers"}
        parts:
          type: object
          description: >
            Groups in their order, or else the largest first. They add up to the total. Those that no ray met are
            left out, unless `group` or `parts` names them.
          additionalProperties: {$ref: "#/components/schemas/Numbers"}
        warnings:
          type: array
          description: The plot, the text and the command line have them too.
          items:
            type: object
            required: [kind, message]
            properties:
              kind:
                type: string
                description: >
                  `overlap`: an overlap puts over 1% of a bin at stake. `own-frame`: `volume` stands elsewhere in
                  the world than the rays see it. `hall`: much of the budget lies outside the detector.
              message: {type: string}

    Overlaps:
      type: object
      required: [total, sampling, overlaps]
      properties:
        total: {type: integer, description: "Pairs found, whatever the limit."}
        known: {type: integer, description: With `minus`. Pairs left out because the other geometry has them too.}
        sampling:
          type: object
          required: [samples, tolerance, placements, pairs, rays]
          properties:
            samples: {type: integer}
            tolerance: {type: number}
            placements: {type: integer, description: Placements examined.}
            pairs: {type: integer, description: Pairs of siblings examined. The others are proved apart.}
            rays: {type: integer}
        overlaps:
          type: array
          items:
            type: object
            required: [kind, depth, volumes, point, mother, placements, count, mass]
            properties:
              kind: {type: string, enum: [overlap, protrusion]}
              depth: {type: number}
              volumes:
                type: array
                description: Two siblings, or a daughter and the mother that it sticks out of.
                minItems: 2
                maxItems: 2
                items: {type: string}
              point:
                description: In the rendered volume's frame. A slice with this `origin` shows the place.
                allOf: [{$ref: "#/components/schemas/Vector"}]
              mother: {type: string}
              placements:
                type: array
                description: Of the two siblings, or of the daughter.
                items: {$ref: "#/components/schemas/Placement"}
              count: {type: integer, description: How many placements of this pair are at fault.}
              mass: {type: number, description: "About how many kg are at stake, over all placements, contents included."}

    Volumes:
      type: object
      required: [total, offset, frame, volumes]
      properties:
        total: {type: integer, description: On all pages.}
        offset: {type: integer}
        frame:
          description: The part of the rendered volume that a picture shows by default.
          allOf: [{$ref: "#/components/schemas/Bounds"}]
        volumes:
          type: array
          items:
            type: object
            required: [name, material, solid, depth, copies, daughters, placements, bounds, placed_bounds, path]
            properties:
              name: {type: string}
              material: {type: string, nullable: true, description: Null for an assembly.}
              solid: {type: string, description: "Its kind, such as `tube`; or `assembly`."}
              depth: {type: integer, description: Its fewest levels below the rendered volume.}
              copies: {type: number, description: "How often it occurs in the rendered volume, down to `depth`."}
              daughters: {type: integer, description: Placements directly in it. That of an assembly counts once.}
              placements: {type: number, description: "Its fully expanded tree, itself included. Assemblies do not count."}
              bounds:
                description: In its own frame.
                allOf: [{$ref: "#/components/schemas/Bounds"}]
              placed_bounds:
                description: Of the copy that `path` leads to, in the rendered volume's frame.
                allOf: [{$ref: "#/components/schemas/Bounds"}]
              path:
                type: array
                description: The volumes from the rendered one down to this one, by a shortest way.
                items: {type: string}

    Materials:
      type: object
      required: [materials]
      properties:
        materials:
          type: array
          items:
            type: object
            required: [index, name, density, x0, lambda, color, composition]
            properties:
              index: {type: integer, description: As in a slice.}
              name: {type: string}
              density: {type: number, description: g/cm³}
              x0: {type: number, nullable: true, description: "The radiation length in mm; null without density or composition."}
              lambda: {type: number, nullable: true, description: The nuclear interaction length in mm.}
              color: {$ref: "#/components/schemas/Color"}
              composition:
                type: array
                items:
                  type: object
                  required: [element, z, a, fraction]
                  properties:
                    element: {type: string, nullable: true, description: The symbol of the nearest whole Z.}
                    z: {type: number}
                    a: {type: number, description: g/mol}
                    fraction: {type: number, description: By mass.}
