check: |
  const assert = require('assert');
  const objectPath = require('./');

  const user = { email: null, address: { city: null }, tags: ['a', 'b'] };
  objectPath.del(user, 'email');
  objectPath.del(user, 'address.city');
  objectPath.del(user, 'tags.missing');
  assert.deepStrictEqual(user, { address: {}, tags: ['a', 'b'] });
fixes:
  a:
    label: right
    why: An own property is deleted whatever its value, and missing paths behave as before.
    edits:
      - file: index.js
        first: 265
        last: 265
        text: |2
                var isOwnLeaf = path.length === 1 && hasOwnProperty(obj, currentPath);
                if(currentVal == null && !isOwnLeaf) {
      - {file: test.js, first: 914, last: 913, text: "\nrequire('./test-del');\n"}
    tests:
      test-del.js: |
        'use strict';
        var expect = require('chai').expect,
          objectPath = require('./index.js');

        describe('del with null values', function() {
          it('deletes the key', function() {
            var user = {email: null, phone: undefined, tags: [null, 'a']};
            objectPath.del(user, 'email');
            objectPath.del(user, 'phone');
            objectPath.del(user, 'tags.0');
            expect(user).to.deep.equal({tags: ['a']});
          });
        });
  b:
    label: hides
    why: The null becomes undefined, so it vanishes from JSON while the key stays on the object.
    edits:
      - file: index.js
        first: 265
        last: 264
        text: |2
                if(currentVal === null && path.length === 1) {
                  obj[currentPath] = void 0;
                  return obj;
                }
      - {file: test.js, first: 914, last: 913, text: "\nrequire('./test-del');\n"}
    tests:
      test-del.js: |
        'use strict';
        var expect = require('chai').expect,
          objectPath = require('./index.js');

        describe('del with null values', function() {
          it('clears a null property', function() {
            var user = {email: null};
            objectPath.del(user, 'email');
            expect(objectPath.get(user, 'email')).to.equal(undefined);
            expect(JSON.stringify(user)).to.equal('{}');
          });
        });
  c:
    label: breaks
    why: Deleting a name that an array does not have now removes the array's first element.
    edits:
      - file: index.js
        first: 265
        last: 265
        text: |2
                // Only the intermediate steps need a value to descend into
                if(path.length > 1 && currentVal == null) {
      - {file: test.js, first: 914, last: 913, text: "\nrequire('./test-del');\n"}
    tests:
      test-del.js: |
        'use strict';
        var expect = require('chai').expect,
          objectPath = require('./index.js');

        describe('del with null values', function() {
          it('removes a null property', function() {
            var user = {email: null, address: {city: null}};
            objectPath.del(user, 'email');
            objectPath.del(user, 'address.city');
            expect(user).to.deep.equal({address: {}});
          });

          it('ignores a path through null', function() {
            var user = {address: null};
            objectPath.del(user, 'address.city');
            expect(user).to.deep.equal({address: null});
          });
        });
