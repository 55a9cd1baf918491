edits:
- file: test.js
  first: 916
  last: 915
  text: |
    require('./test-del-removes-null-key');
    require('./test-del-removes-null-array-item');
    require('./test-del-inherited-null');
    require('./test-del-edge-cases');
tests:
  test-del-edge-cases.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    describe('del edge cases', function() {
      it('should leave a null in the middle of the path alone', function() {
        var obj = {a: null};
        objectPath.del(obj, 'a.b');
        expect(obj).to.deep.equal({a: null});
      });

      it('should remove other falsy values and keep null siblings', function() {
        [0, '', false, NaN].forEach(function(value) {
          var obj = {a: value, b: null};
          objectPath.del(obj, 'a');
          expect(obj).to.deep.equal({b: null});
        });
      });

      it('should not create a missing key', function() {
        var obj = {a: 1};
        objectPath.del(obj, 'b');
        expect(Object.keys(obj)).to.deep.equal(['a']);
      });

      it('should ignore an inherited null by default', function() {
        var obj = Object.create({email: null});
        objectPath.del(obj, 'email');
        expect(Object.keys(obj)).to.deep.equal([]);
        expect(obj.email).to.equal(null);
      });
    });
  test-del-inherited-null.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    describe('del of an inherited null property', function() {
      it('should not create an own property', function() {
        var obj = Object.create({email: null});
        objectPath.withInheritedProps.del(obj, 'email');
        expect(Object.keys(obj)).to.deep.equal([]);
      });
    });
  test-del-removes-null-array-item.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    // Report: "del() leaves a property whose value is null"
    describe('del of a null array item', function() {
      it('should remove the item and shift the following ones', function() {
        var obj = {list: ['a', null, 'b']};
        objectPath.del(obj, 'list.1');
        expect(obj.list).to.deep.equal(['a', 'b']);
      });
    });
  test-del-removes-null-key.js: |
    'use strict';
    var expect = require('chai').expect,
      objectPath = require('./index.js');

    // Report: "del() leaves a property whose value is null"
    // "Expected `{}`. Actual: `{ email: null }`."
    describe('del of a null property', function() {
      it('should remove the key from the object', function() {
        var user = {email: null};
        objectPath.del(user, 'email');
        expect(Object.keys(user)).to.deep.equal([]);
        expect(objectPath.has(user, 'email')).to.equal(false);
      });
    });
